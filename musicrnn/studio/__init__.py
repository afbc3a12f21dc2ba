"""The local web app: takes to compare and rework, and training, in the browser."""
