#!/usr/bin/env bash
# Maps every cube in a folder with one model: map_folder.sh MODEL CUBES MAPS [SUFFIX]
# A map appears only when it is whole, so a rerun skips those that are newer than the model.
set -u
model=$1 cubes=$2 maps=$3 suffix=${4:-.tif}
failed=0
for cube in "$cubes"/*"$suffix"; do
    map="$maps/$(basename "$cube" "$suffix")_map.tif"
    [[ $map -nt $model ]] && continue
    if ! qgis_process run hsi:predict -- INPUT="$cube" MODEL="$model" OUTPUT="$map"; then
        echo "FAILED: $cube" >&2
        failed=1
    fi
done
exit $failed
