#!/usr/bin/env bash
# The batch script of every job: it becomes its arguments, so that Slurm's signals reach Kosumi itself.
exec "$@"
