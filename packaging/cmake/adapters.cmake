# Targets for the opt-in headers that need an outside library.
