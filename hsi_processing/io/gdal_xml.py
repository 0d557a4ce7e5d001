"""The XML of VRTs and of GDAL's side files."""

import re
from pathlib import Path
from xml.etree import ElementTree  # nosec B405: see parse_xml

Element = ElementTree.Element
NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def parse_xml(text: str | bytes) -> Element:
    """Parses XML that GDAL has just written. Other XML is unsafe: it may define entities."""
    return ElementTree.fromstring(text)  # nosec B314


def add_element(parent: Element, tag: str, text: str = "", **attributes: str) -> Element:
    element = ElementTree.SubElement(parent, tag, attributes)
    element.text = NOT_IN_XML.sub("\ufffd", text)
    return element


def write_xml(path: Path, root: Element) -> None:
    ElementTree.ElementTree(root).write(path, encoding="utf-8")
