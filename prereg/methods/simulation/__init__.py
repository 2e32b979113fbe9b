"""Made-up studies for design analysis."""
