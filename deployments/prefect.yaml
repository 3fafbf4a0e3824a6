# The deployments for a process work pool; docs/deployments.md has the steps.
# The flows come from the installed package, so there is nothing to build, push or pull.
name: gbcausal
build: []
push: []
pull: []

definitions:
  pool: &pool
    name: gbcausal
    job_variables:
      # A process worker's own folder is temporary, and results written there would be lost.
      working_dir: "{{ $PWD }}"

deployments:
  - name: on-demand
    entrypoint: causal_core.flows.discover.discover
    work_pool: *pool

  - name: on-demand
    entrypoint: causal_core.flows.discover.demo
    work_pool: *pool

  - name: on-demand
    entrypoint: causal_core.flows.direction.direction
    work_pool: *pool

  - name: on-demand
    entrypoint: causal_core.flows.train_direction.train_direction
    work_pool: *pool

  - name: on-demand
    entrypoint: causal_core.flows.reproduce.reproduce
    work_pool: *pool

  - name: scheduled
    entrypoint: causal_core.flows.watch.watch
    work_pool: *pool
    parameters:
      file: "{{ $GBCAUSAL_WATCH }}"
      out: gbcausal-out/watch
    schedules:
      - cron: "0 * * * *"
        timezone: UTC
    concurrency_limit:
      limit: 1
      collision_strategy: CANCEL_NEW
