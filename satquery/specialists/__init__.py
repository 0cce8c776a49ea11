"""Stage 3: one module for each capability, each turning a job into a finding."""
