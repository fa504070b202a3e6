"""The warnings that need no configuration: what moved in a run, against each dataset's own habits."""
