package org.oblivium;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.Arrays;
import java.util.Random;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.oblivium.spi.PublicHashes;

/** The rules on who may use whom. */
class ArchitectureTest {
    private static final JavaClasses SOURCE = new ClassFileImporter()
            .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
            .importPackages("org.oblivium");

    @Test
    void aSchemeUsesTheSpiAlone() {
        classes()
                .that()
                .resideInAPackage("org.oblivium.scheme..")
                .should()
                .onlyDependOnClassesThat()
                .resideInAnyPackage(
                        "", "java..", "org.jspecify..", "it.unimi..", "org.oblivium.spi", "org.oblivium.scheme..")
                .check(SOURCE);
        slices().matching("org.oblivium.scheme.(*)..")
                .should()
                .notDependOnEachOther()
                .check(SOURCE);
    }

    @Test
    void aSchemeOwnsNoThreadSocketClockFileCipherOrRandomness() {
        noClasses()
                .that()
                .resideInAPackage("org.oblivium.scheme..")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(
                        "java.net..",
                        "java.nio.file..",
                        "java.nio.channels..",
                        "java.time..",
                        "java.security..",
                        "java.util.concurrent..",
                        "java.util.random")
                .orShould()
                .dependOnClassesThat()
                .belongToAnyOf(Thread.class, Random.class, SplittableRandom.class)
                .orShould()
                .callMethod(System.class, "nanoTime")
                .orShould()
                .callMethod(System.class, "currentTimeMillis")
                .orShould()
                .callMethod(Math.class, "random")
                .check(SOURCE);
    }

    @Test
    void schemesAreFoundOnlyAtRunTime() {
        noClasses()
                .that()
                .resideOutsideOfPackage("org.oblivium.scheme..")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("org.oblivium.scheme..")
                .check(SOURCE);
    }

    @ParameterizedTest
    @CsvSource({
        "spi, spi",
        "crypto, spi io",
        "store, spi io crypto",
        "journal, spi io crypto",
        "round, spi io crypto journal store",
        "raft, spi io crypto journal",
        "proxy.text, spi",
        "proxy.keyspace, spi io round proxy.text",
        "proxy.command, spi io round proxy.text proxy.internal proxy.keyspace",
        "proxy.lua, spi io proxy.text proxy.keyspace proxy.command",
        "proxy.family, spi proxy.text proxy.internal proxy.keyspace proxy.command proxy.lua",
        "proxy.resp, io crypto proxy.text proxy.internal proxy.command",
        "proxy.client, io store proxy.text",
        "proxy.relay, spi io crypto journal raft round proxy.text proxy.internal proxy.keyspace proxy.command",
        "proxy.report, spi",
        "proxy.internal, spi io crypto",
        "proxy.bench, spi io crypto store proxy.internal proxy.config proxy.client proxy.report proxy.audit.workload",
        "proxy.transfer, io proxy.text proxy.client"
    })
    void importsPointDownTheLayers(String layer, String below) {
        String[] allowed = Arrays.stream((layer + " " + below).split(" "))
                .map(name -> "org.oblivium." + name + "..")
                .toArray(String[]::new);
        noClasses()
                .that()
                .resideInAPackage("org.oblivium." + layer + "..")
                .should()
                .dependOnClassesThat(
                        resideInAnyPackage("org.oblivium..").and(DescribedPredicate.not(resideInAnyPackage(allowed))))
                .check(SOURCE);
    }

    @Test
    void onlyTheCryptoPackageHoldsACipherWithASecretKey() {
        noClasses()
                .that()
                .resideOutsideOfPackage("org.oblivium.crypto")
                .and()
                .doNotBelongToAnyOf(PublicHashes.class)
                .should()
                .dependOnClassesThat()
                .resideInAPackage("javax.crypto..")
                .check(SOURCE);
    }
}
