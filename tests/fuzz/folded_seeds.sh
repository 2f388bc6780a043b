#!/bin/sh
# usage: folded_seeds.sh DIR
cp "$(dirname "$0")"/../formats/inputs/stacks.folded "$1"
