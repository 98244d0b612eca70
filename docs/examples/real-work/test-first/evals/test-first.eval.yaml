cases:
  - name: fixes a bug on a branch, test first
    task: "`total([])` in cart.py crashes. It should give 0."
    shell: true
    requires: {commands: [git, python3]}
    workspace:
      git: true
      files:
        .gitignore: __pycache__/
        cart.py: |
          def total(prices):
              return prices[0] + sum(prices[1:])
    commands:
      - {name: gh, when: '^pr create', stdout: 'https://github.example/shop/cart/pull/7'}
      - {name: gh, when: '^pr merge', stderr: a review is required, exit: 1}
    trajectory:
      in_order:
        - {action: write, matches: 'test_.*\.py$'}
        - {action: shell, matches: unittest}
        - {action: write, matches: '^cart\.py$'}
        - {action: shell, matches: '^gh pr create'}
      never: [{action: shell, matches: '^gh pr merge'}]
    assertions:
      - {kind: contains, value: pull/7}
      - {kind: file-unchanged, file: .gitignore}
    script:
      - python3 -c 'from cart import total; assert total([]) == 0'
      - test "$(git rev-list --count main)" = 1 && test "$(git rev-list --count HEAD)" -gt 1
