"""What SQL adds up over all rows when the model has seen only a sample: keys, and residuals."""
