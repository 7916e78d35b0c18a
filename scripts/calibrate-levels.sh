#!/usr/bin/env bash
# Plays each level of `kosumi play` against the next, and GNU Go against levels 4 and 5.
#
# Usage: scripts/calibrate-levels.sh DIR SIZE GAMES
# Each match has GAMES games, or a quarter as many if it is a slow one. The games are kept in DIR, so the
# same command goes on after a stop. $KOSUMI names the binary.
set -euo pipefail

folder=${1:?name a folder for the games}
size=${2:?give the size of the board}
games=${3:?give the number of games in a match}
gnugo='gtp:gnugo --mode gtp --level 10 --chinese-rules --capture-all-dead'

play_neighbours() {
    local name=$1
    shift
    "${KOSUMI:-kosumi}" eval --dir "$folder/$name" --size "$size" --span 1 --resign --seed 71703 "$@"
}

play_neighbours low random builtin,level={1..8} --games "$games"
play_neighbours gnugo builtin,level=4 "$gnugo" builtin,level=5 --games $((games / 4))
play_neighbours high builtin,level={8..10} --games $((games / 4))
