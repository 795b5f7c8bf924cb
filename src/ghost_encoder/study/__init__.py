"""The research questions and their controls, in terms of sites."""
