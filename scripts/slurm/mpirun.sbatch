#!/usr/bin/env bash
# Runs rowflock through mpirun. Before the time limit it saves its progress, and the job is queued again.
#
#   sbatch --nodes=4 --ntasks-per-node=32 --time=2:00:00 mpirun.sbatch kmeans x.npy -k 100 -o run
#
# ROWFLOCK names the program if it is not on the PATH. CHECKPOINT_EVERY is in seconds.
#SBATCH --job-name=rowflock
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --signal=B:USR1@60
set -u

# One task of an array shares its plain job number with the whole array.
job=$SLURM_JOB_ID
if [[ -v SLURM_ARRAY_TASK_ID ]]; then job=${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID; fi

# As in Slurm's own file names, %a in an argument stands for the task's index.
if [[ -v SLURM_ARRAY_TASK_ID ]]; then set -- "${@//%a/$SLURM_ARRAY_TASK_ID}"; fi

options=(--resume --checkpoint-every "${CHECKPOINT_EVERY:-900}")
# Knowing its deadline, rowflock can also allow for steps that take longer than the signal's notice.
if end=$(SLURM_TIME_FORMAT=%s squeue --noheader --jobs="$job" --format=%e) && [[ $end =~ ^[0-9]+$ ]]; then
  options+=(--time-limit $((end - $(date +%s) - 20)))
fi

mpirun "${ROWFLOCK:-rowflock}" "$1" "${options[@]}" "${@:2}" &
launcher=$!

# Slurm signals this shell alone. A signal also ends a wait, so wait again for the real exit code.
trap 'signalled=true; kill -USR1 "$launcher"' USR1
signalled=true
while $signalled; do
  signalled=false
  wait "$launcher"
  status=$?
done

if ((status == 75)); then scontrol requeue "$job"; fi
exit "$status"
