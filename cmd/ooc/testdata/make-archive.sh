#!/bin/sh
# Writes an archive of stores for TestReleasedStoresOpenWhole, with the ooc on PATH:
#   sh make-archive.sh format-N.tar.gz
# Run it once for each new store format, when that is released.
set -eu
archive=$(cd "$(dirname "$1")" && pwd)/$(basename "$1")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
ooc() { command ooc --quiet "$@" >/dev/null; }

# finish STORE RUN ARGUMENTS... leaves a finished run.
finish() {
	store=$1 run=$2
	shift 2
	ooc run "$@" "$store" --name "$run" --output "expected/$store/$run.csv"
}

# stop STORE RUN ARGUMENTS... leaves a run stopped at a checkpoint in its middle.
stop() {
	store=$1 run=$2
	shift 2
	ooc run "$@" "$store" --name whole --checkpoint-every 1ns --keep-checkpoints 1000 --output "expected/$store/$run.csv"
	kept=$(command ooc info "$store" whole --json | grep -o '"id":' | wc -l)
	test "$kept" -gt 1
	ooc restore "$store" whole --checkpoint $((kept / 2)) --name "$run"
	ooc export "$store" "$run" --checkpoint $((kept / 2)) --output "expected/$store/$run@$((kept / 2)).csv"
	ooc rm "$store" whole
}

mkdir -p expected/numbers.ooc expected/words.ooc
ooc generate rmat --scale 12 --degree 8 --weights --output all.txt
ooc generate grid --scale 12 --weights --output grid.txt
tail -n +61 all.txt >first.txt
head -n 60 all.txt | sed '1s/^/9999/' >day.txt
tail -n 20 all.txt >gone.txt
sed -n '500s/ .*//p' all.txt >erased.txt

ooc ingest numbers.ooc first.txt grid.txt
finish numbers.ooc done-pagerank pagerank
ooc update numbers.ooc --add day.txt --remove gone.txt --remove-vertices erased.txt
finish numbers.ooc done-wcc wcc
stop numbers.ooc pagerank pagerank --weighted --damping 0.999 --iterations 200
stop numbers.ooc sssp-async sssp --source 1 --engine async

for name in first grid day gone; do
	{ echo source,target && awk '{ print "zoë " $1 ",zoë " $2 }' $name.txt; } >$name.csv
done
printf 'id,label\nzoë 1,The first\n' >labels.csv
printf 'id,label\nzoë 2,The second\n' >more-labels.csv
ooc ingest words.ooc first.csv grid.csv --undirected --vertices labels.csv --label-column label
finish words.ooc done-wcc wcc
ooc update words.ooc --add day.csv --remove gone.csv --vertices more-labels.csv
finish words.ooc done-pagerank pagerank
stop words.ooc cdlp cdlp --iterations 30
stop words.ooc color color
rm expected/words.ooc/color.csv # it has many right answers

tar -czf "$archive" --owner 0 --group 0 expected numbers.ooc words.ooc
