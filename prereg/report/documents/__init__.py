"""The Stage 1, Stage 2, verification, audit and design documents."""
