"""Checks what users pass, and turns it into the types that the core takes. Nothing here calls SAP."""
