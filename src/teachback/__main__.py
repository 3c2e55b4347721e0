from teachback.cli.main import main

raise SystemExit(main())
