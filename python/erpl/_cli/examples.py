"""The examples that end each `--help`. All run as they stand once ERPL_URL names a system."""

EXAMPLES = {
    "erpl": """
        export ERPL_URL=demo://
        erpl describe BKPF
        erpl read BKPF --max-rows 5""",
    "demo": """
        erpl demo --max-rows 50000""",
    "check": """
        export SAP_PASSWORD=secret  # or type it, with --password-prompt
        erpl check --url 'sap://READER@sap.example.com?sysnr=00&client=100' --password-env SAP_PASSWORD
        erpl check --table BKPF --json""",
    "tables": """
        erpl tables 'DD0*'
        erpl tables --text 'document header'""",
    "describe": """
        erpl describe BKPF""",
    "count": """
        erpl count BKPF --filter "GJAHR = '2026'\"""",
    "read": """
        erpl read SFLIGHT
        erpl read BKPF --columns BELNR,BUDAT --filter "GJAHR = '2026'" --output bkpf.csv
        erpl read MARA --partitions 4 --output mara.parquet""",
    "sql": """
        erpl sql "SELECT BUKRS, count(*) FROM BKPF WHERE GJAHR = '2026' GROUP BY BUKRS"
        erpl sql --explain "SELECT * FROM VBAK JOIN VBAP USING (VBELN) WHERE VBAK.KUNNR = '0000010042'\"""",
    "call": """
        erpl call BAPI_USER_GET_DETAIL --describe
        erpl call BAPI_USER_GET_DETAIL '{"USERNAME": "DEMO"}' --skip PROFILES
        echo '[{"SALESDOCUMENT": "0000000001"}, {"SALESDOCUMENT": "0000000002"}]' > orders.json
        erpl call BAPI_SALESORDER_GETSTATUS orders.json --partitions 2""",
    "sync": """
        erpl sync VBAK lake --watermark ERDAT,ERZET,AEDAT --timezone Europe/Berlin --deadline 5h30m
        printf '[VBAK]\\nwatermark = "ERDAT,ERZET,AEDAT"\\n[VBAP]\\nfollows = "VBAK"\\n' > orders.toml
        erpl sync --config orders.toml sales --partitions 4 --json""",
    "extract": """
        erpl extract MARA T000 lake --run 2026-12-24 --partitions 4 --deadline 5h30m
        erpl extract MARA lake --watermark ERSDA,LAEDA --timezone Europe/Berlin --json
        printf '[T001]\\n[KNA1]\\nfilter = { LAND1 = "JP" }\\n' > tables.toml
        erpl extract --config tables.toml lake""",
    "verify": """
        erpl extract SFLIGHT T000 lake
        erpl verify SFLIGHT T000 lake""",
    "simulate": """
        erpl simulate --generation classic --profile trial
        echo counters | erpl simulate --json --control""",
    "completion": """
        source <(erpl completion bash)    # in ~/.bashrc; for zsh likewise, in ~/.zshrc
        erpl completion fish > erpl.fish  # into ~/.config/fish/completions""",
}
