"""What is fitted and subtracted: drift, steady lines and added sources."""
