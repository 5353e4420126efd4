"""Who was recorded: BIDS, tables, file-name patterns and the download."""
