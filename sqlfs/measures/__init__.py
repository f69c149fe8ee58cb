"""What SQL measures on a work table. Python receives aggregates, never rows."""
