"""The backend that runs the definitions of model/, on any device."""
