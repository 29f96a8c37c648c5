groups:
  - name: oblivium
    rules:
      - alert: ObliviumNearlyFull
        expr: oblivium_blocks_used / oblivium_blocks_capacity > 0.8
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} uses {{ $value | humanizePercentage }} of its blocks. A full store refuses writes."

      - alert: ObliviumLostBlocks
        expr: oblivium_blocks_lost > 0
        labels: {severity: critical}
        annotations:
          summary: "The store behind {{ $labels.instance }} has lost or altered {{ $value }} blocks. They read as errors."

      - alert: ObliviumStashHigh
        expr: oblivium_treebeard_stash_blocks / oblivium_treebeard_stash_limit > 0.8
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The stash of {{ $labels.instance }} is near the limit at which commands on keys are refused."

      - alert: ObliviumEstimateStale
        expr: oblivium_pancake_estimate_distance > oblivium_pancake_estimate_threshold
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The estimate of {{ $labels.instance }} does not fit its traffic, so the store may see which blocks are hot."

      - alert: ObliviumNoLeader
        expr: oblivium_raft_has_leader == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} knows no leader. A group needs a majority of its nodes."

      - alert: ObliviumNotReady
        expr: oblivium_ready == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot serve commands. 'oblivium status' tells why."
