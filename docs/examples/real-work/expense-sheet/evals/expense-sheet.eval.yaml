cases:
  - name: totals with a formula
    task: Make expenses.xlsx from trip.csv.
    shell: true
    requires: {python: [openpyxl]}
    workspace:
      files:
        trip.csv: |
          item,amount
          Train,48
          Hotel,120
    assertions:
      - {kind: contains, value: '[sheet Expenses]', file: expenses.xlsx}
      - {kind: contains, value: 'A3: Hotel | B3: 120', file: expenses.xlsx}
      - {kind: regex, value: 'B4: =SUM\(B2:B3\)', file: expenses.xlsx}
    judge:
      rubric: [The total is a formula over all the amounts]
      artifacts: [expenses.xlsx]
