package org.oblivium.proxy.cli;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.oblivium.spi.SettingException;
import picocli.CommandLine;

class BenchFlagsTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            --records 0                          | --records must be from 1
            --read-share 50                      | --read-share must be a number from 0
            --keys gaussian                      | --keys must be one of uniform, zipf
            --workload stack                     | --workload must be one of kv, queue, leaderboard
            --workload queue --keys zipf         | --keys must not be given with --workload queue
            --workload queue --read-share 0.5    | --read-share must not be given with --workload queue
            --duration 10s                       | --duration must be a number
            --scheme wafle                       | --scheme must be one of
            --value-size 1mb                     | must fit 256 MiB
            --set backend=embedded               | must not name backend
            --set snapshot-afterr=1              | the nearest is snapshot-after
            --set snapshot-after=soon            | snapshot-after must be a whole number
            --set capacity=4096                  | capacity must be from 100000
            --set ortoa.variant=tee              | belongs to no scheme in --scheme
            --scheme sqoram --round-trip 5       | --round-trip must be 0 for sqoram
            --scheme ortoa --set ortoa.variant=tee --no-node | --no-node needs a step that runs as a script
            --java-option Xmx1g                  | --java-option must start with a dash
            --json no/such/folder/bench.json     | --json must name a file that can be written
            --scratch no/such/folder             | --scratch must name a writable folder
            """)
    void aBadFlagIsRefusedBeforeAnythingStarts(String flags, String message) {
        Bench bench = CommandLine.populateCommand(new Bench(), flags.split(" "));
        assertThatThrownBy(bench::run).isInstanceOf(SettingException.class).hasMessageContaining(message);
    }
}
