#!/usr/bin/env bash
# Maps every cube in a folder with one model: map_folder.sh MODEL CUBES MAPS [SUFFIX]
# A rerun skips a map only if the contents of the model and of the cube's files are as they were.
set -u
shopt -s nullglob
model=$1 cubes=$2 maps=$3 suffix=${4:-.tif}
failed=0
for cube in "$cubes"/*"$suffix"; do
    name=$(basename "$cube" "$suffix")
    file_name=$(basename "$cube")
    map="$maps/${name}_map.tif"
    stamp="$maps/.${name}_map.sources"
    sources=$(for file in "$model" "$cubes/${file_name%.*}"{,.*}; do
        [[ -f $file && $file != *.ovr && $file != *.qml ]] && cksum <"$file"
    done)
    # A VRT can change with the files that it refers to, so it is always mapped again.
    [[ -f $map && -f $stamp && $cube != *.vrt && $(<"$stamp") == "$sources" ]] && continue
    if qgis_process run hsi:predict -- INPUT="$cube" MODEL="$model" OUTPUT="$map"; then
        echo "$sources" >"$stamp"
    else
        echo "FAILED: $cube" >&2
        [[ -f $map ]] && echo "$map is from an earlier cube or model." >&2
        failed=1
    fi
done
exit $failed
