"""What the checks measure in the data. Nothing here makes a finding."""
