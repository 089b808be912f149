#!/usr/bin/env bash
# Runs rowflock through srun. Before the time limit it saves its progress, and the job is queued again.
#
#   sbatch --nodes=4 --ntasks-per-node=32 --time=2:00:00 srun.sbatch kmeans x.npy -k 100 -o run
#
# ROWFLOCK names the program if it is not on the PATH. CHECKPOINT_EVERY is in seconds.
#SBATCH --job-name=rowflock
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --signal=B:USR1@60
set -u

options=(--resume --checkpoint-every "${CHECKPOINT_EVERY:-900}")
# Knowing its deadline, rowflock can also allow for steps that take longer than the signal's notice.
if end=$(SLURM_TIME_FORMAT=%s squeue --noheader --jobs="$SLURM_JOB_ID" --format=%e) && [[ $end =~ ^[0-9]+$ ]]; then
  options+=(--time-limit $((end - $(date +%s) - 20)))
fi

# Without --wait, the others would wait for ever for a task that was killed.
srun --mpi=pmix --wait=30 "${ROWFLOCK:-rowflock}" "$1" "${options[@]}" "${@:2}" &
launcher=$!

# Slurm signals this shell alone. A signal also ends a wait, so wait again for the real exit code.
trap 'signalled=true; kill -USR1 "$launcher"' USR1
signalled=true
while $signalled; do
  signalled=false
  wait "$launcher"
  status=$?
done

if ((status == 75)); then scontrol requeue "$SLURM_JOB_ID"; fi
exit "$status"
