"""The judges that ship with Lecter. Each implements `evidence.Judge`."""
