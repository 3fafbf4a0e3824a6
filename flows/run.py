"""``python flows/run.py`` takes the same arguments as ``gbcausal``."""

from causal_core.flows.cli import main

if __name__ == "__main__":
    main()
