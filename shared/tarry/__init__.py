"""What the services share: domain logic, storage and the web conventions."""
