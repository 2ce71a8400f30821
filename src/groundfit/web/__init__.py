"""The local web app. It builds the same commands as a user would type, and runs them."""
