"""What any trainer needs: settings, the run's folder, checkpoints and evaluation."""
