"""From a folder of files to a trained model."""
