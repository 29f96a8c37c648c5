package org.oblivium.proxy.audit;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.oblivium.proxy.audit.attack.Attack;
import org.oblivium.proxy.audit.report.Report;
import org.oblivium.proxy.audit.workload.BuiltIn;
import org.oblivium.proxy.audit.workload.Workload;
import org.oblivium.spi.Access;
import org.oblivium.spi.Blueprint;
import org.oblivium.spi.Change;
import org.oblivium.spi.Geometry;
import org.oblivium.spi.ObjectId;
import org.oblivium.spi.Round;
import org.oblivium.spi.Scheme;
import org.oblivium.spi.SchemeProvider;
import org.oblivium.spi.Settings;
import org.oblivium.spi.StoreNeed;

/** A scheme from another jar is found, and a leak that it does not admit is shown. */
class PlugInTest {
    /** Keeps nothing and has the same traffic in every round, but for one more object when most accesses write. */
    public static final class Careless implements SchemeProvider {
        @Override
        public String name() {
            return "careless";
        }

        @Override
        public String leaks() {
            return "<nothing>";
        }

        @Override
        public List<String> settingNames() {
            return List.of("careless.slip");
        }

        @Override
        public Blueprint configure(Geometry geometry, Settings settings) {
            boolean slips = settings.flag("careless.slip", true);
            return new Blueprint(16, new StoreNeed.Labelled(geometry.blockSize()), context -> new Scheme() {
                @Override
                public void fetch(Round round, List<Access> accesses) {
                    round.read(List.of(ObjectId.fixed(0, 0)));
                    accesses.forEach(access -> access.serve(new byte[geometry.blockSize()]));
                }

                @Override
                public void finish(Round round, List<Change> changes) {
                    round.writeZeros(ObjectId.fixed(1, round.number()));
                    if (slips && changes.size() > 8) {
                        round.writeZeros(ObjectId.fixed(2, round.number()));
                    }
                }
            });
        }
    }

    @TempDir
    Path folder;

    @ParameterizedTest
    @CsvSource({"yes, true", "no, false"})
    void findsAPlugInAndItsSlip(String slip, boolean found) throws IOException {
        Path services = Files.createDirectories(folder.resolve("META-INF/services"));
        Files.writeString(services.resolve(SchemeProvider.class.getName()), Careless.class.getName());
        ClassLoader usual = Thread.currentThread().getContextClassLoader();
        try (URLClassLoader jar = new URLClassLoader(new URL[] {folder.toUri().toURL()}, usual)) {
            Thread.currentThread().setContextClassLoader(jar);
            assertThat(Plan.schemesNamed(List.of()))
                    .extracting(SchemeProvider::name)
                    .contains("careless", "waffle");
            List<Workload> workloads = List.of(new BuiltIn(1024, 16_000, 1).named("uniform"));
            Plan plan = new Plan(
                    Plan.schemesNamed(List.of("careless")), workloads, Map.of("careless.slip", slip), 16, true, 1);
            Report report = Auditor.run(plan, done -> {});
            assertThat(report.schemes()
                            .get(0)
                            .best(Attack.READ_OR_WRITE)
                            .orElseThrow()
                            .score()
                            .beatsGuessing())
                    .isEqualTo(found);
            assertThat(Auditor.run(plan, done -> {}).summary()).isEqualTo(report.summary());
            report.save(folder);
            assertThat(folder.resolve("report.html")).content().contains("&lt;nothing&gt;");
        } finally {
            Thread.currentThread().setContextClassLoader(usual);
        }
    }
}
