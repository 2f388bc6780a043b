#!/bin/sh
# usage: speedscope_seeds.sh DIR
cp "$(dirname "$0")"/../formats/inputs/*.json "$1"
