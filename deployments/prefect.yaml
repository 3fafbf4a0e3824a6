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
    tags: [gbcausal, links]
    work_pool: *pool

  - name: try-an-example
    entrypoint: causal_core.flows.discover.demo
    tags: [gbcausal, links]
    work_pool: *pool

  - name: change-one-series
    entrypoint: causal_core.flows.answers.effect
    tags: [gbcausal, answers]
    work_pool: *pool

  - name: look-ahead
    entrypoint: causal_core.flows.answers.forecast
    tags: [gbcausal, answers]
    work_pool: *pool

  - name: find-root-causes
    entrypoint: causal_core.flows.explain.explain
    tags: [gbcausal, answers]
    work_pool: *pool

  - name: map-an-index
    entrypoint: causal_core.flows.effect_map.effect_map
    tags: [gbcausal, fields]
    work_pool: *pool

  - name: orient-pairs
    entrypoint: causal_core.flows.direction.direction
    tags: [gbcausal, pairs]
    work_pool: *pool

  - name: train-a-model
    entrypoint: causal_core.flows.train_direction.train_direction
    tags: [gbcausal, pairs]
    work_pool: *pool

  - name: redo-the-paper
    entrypoint: causal_core.flows.reproduce.reproduce
    tags: [gbcausal, paper]
    work_pool: *pool

  - name: scheduled
    entrypoint: causal_core.flows.watch.watch
    tags: [gbcausal, links]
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
