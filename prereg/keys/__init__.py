"""What every part of a plan is written with: field types, faults, table shapes and priors."""
