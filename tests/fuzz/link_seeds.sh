#!/bin/sh
# usage: link_seeds.sh DIR. One seed for each channel that is parsed further, and serial text.
set -eu
build=$(dirname "$0")/../../build
"$build/bin/sonde" record -o "$1/chunks" -- "$build/share/sonde/x86_64/bin/true" 2>/dev/null
{ printf '\177\003\0\0\0\0\0\004\0' && cat "$1/chunks"; } >"$1/recording"
rm "$1/chunks"
printf '\007\005\0\0\0\025\0\0\0\002\0\0\0\0\0\0\0\003\0\0\0\0\0\244\001a/bhi' >"$1/files"
printf '\001\006\0\0\0\0\0\004\0\0\020\0\0\0\0\0\0\001\0\0\0\0\0\0\0' >"$1/request"
printf ' boot\r\n@sonde:0:0:AA==:0@\r\npanic: no\n' >"$1/serial"
