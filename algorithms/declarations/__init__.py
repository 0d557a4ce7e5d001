"""Every algorithm, in the order of the toolbox."""

from . import assessing, features, mapping, preparing

DECLARATIONS = [*preparing.ALL, *features.ALL, *mapping.ALL, *assessing.ALL]
