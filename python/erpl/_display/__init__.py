"""What people see: text for terminals and logs, and HTML and SVG for notebooks."""
