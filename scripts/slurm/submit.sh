#!/usr/bin/env bash
# Submits a trainer and an array of workers for a run at an s3:// URL, or in a folder that every node can reach.
# sbatch takes the rest from its usual variables, such as SBATCH_PARTITION and SBATCH_TIMELIMIT.
set -euo pipefail

usage() {
    echo "usage: $0 [-w WORKERS] [-c CORES_EACH] [-t TRAINER_CORES] [-g] [-b DEVICE_BATCH] [-l LOGS] STORE [ARGUMENTS OF kosumi run]..." >&2
    echo "  -g asks for a GPU for each job" >&2
    exit 2
}

workers=4 cores=4 trainer_cores=16 batch=256 logs='' shared=(--parsable --requeue --open-mode=append --ntasks=1)
while getopts w:c:t:b:gl: flag; do
    [[ $flag != [wctb] || $OPTARG =~ ^[1-9][0-9]*$ ]] || usage
    case $flag in
        w) workers=$OPTARG ;;
        c) cores=$OPTARG ;;
        t) trainer_cores=$OPTARG ;;
        b) batch=$OPTARG ;;
        g) shared+=(--gres=gpu:1) ;;
        l) logs=$OPTARG ;;
        *) usage ;;
    esac
done
shift $((OPTIND - 1))
[ $# -ge 1 ] || usage
run=$1
shift

for program in "${KOSUMI:=kosumi}" sbatch; do
    command -v "$program" >/dev/null || { echo "error: $program is not on the path" >&2; exit 1; }
done
kosumi=$(realpath "$(command -v "$KOSUMI")")
job=$(dirname "$(realpath "$0")")/job.sh

# The plan is made here, once. A job that is requeued then finishes it, and does not add to it.
"$kosumi" run --dir "$run" --prepare --threads "$trainer_cores" --set workers.only=true "$@"
if [[ $run != *://* ]]; then
    run=$(realpath "$run")
    : "${logs:=$run/logs}"
fi
mkdir -p "${logs:=logs}"
logs=$(realpath "$logs")
pattern=${logs//%/%%}

submit() {
    sbatch "${shared[@]}" "$@" | cut -d';' -f1
}

trainer=$(submit --job-name=kosumi-trainer --cpus-per-task="$trainer_cores" --output="$pattern/trainer-%j.log" \
    "$job" "$kosumi" run --dir "$run" --threads "$trainer_cores" --device-batch "$batch")
echo "Job $trainer is the trainer."
# A trainer that was preempted may be queued for long, and Slurm would not bring back workers that left.
array=$(submit --job-name=kosumi-worker --cpus-per-task="$cores" --output="$pattern/worker-%A-%a.log" \
    --array="1-$workers" --dependency="after:$trainer" \
    "$job" "$kosumi" worker "$run" --threads "$cores" --device-batch "$batch" --patience 86400)
echo "Job $array is the workers. Their logs are in $logs."
