"""What a run says: its verdict, its report and its methods paragraph."""
