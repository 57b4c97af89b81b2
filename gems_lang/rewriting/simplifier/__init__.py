"""The rules' guards and results for the model language, and the levels that apply them."""
