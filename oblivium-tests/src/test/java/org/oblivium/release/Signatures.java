package org.oblivium.release;

import static java.util.function.Predicate.not;

import japicmp.cmp.JApiCmpArchive;
import japicmp.cmp.JarArchiveComparator;
import japicmp.cmp.JarArchiveComparatorOptions;
import japicmp.config.Options;
import japicmp.model.AccessModifier;
import japicmp.model.JApiClass;
import japicmp.output.stdout.StdoutOutputGenerator;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import java.util.zip.ZipOutputStream;
import javassist.bytecode.AccessFlag;
import javassist.bytecode.ClassFile;
import javassist.bytecode.MethodInfo;

/** The public signatures of a build, as a jar of classes without code, and japicmp's comparison of two such jars. */
final class Signatures {
    static final String FILE = "signatures.jar";

    private static final int OFFERED = AccessFlag.PUBLIC | AccessFlag.PROTECTED;

    private Signatures() {}

    /** Describes every jar that a checkout has built, apart from the {@code internal} packages. */
    static void record(Path checkout, Path description) throws IOException {
        Files.createDirectories(description.getParent());
        try (ZipOutputStream out = new ZipOutputStream(Files.newOutputStream(description));
                Stream<Path> jars = Files.find(
                        checkout,
                        4,
                        (file, attributes) -> checkout.relativize(file)
                                .toString()
                                .matches("oblivium-.*/target/oblivium-[^/]*\\.jar"))) {
            for (Path jar : jars.sorted().toList()) {
                describe(jar, out);
            }
        }
    }

    /** What a program written against the earlier signatures would miss, or the empty string. */
    static String breaks(Path earlier, Path later, Path scratch) throws IOException {
        JarArchiveComparatorOptions options = new JarArchiveComparatorOptions();
        options.setAccessModifier(AccessModifier.PROTECTED);
        options.getClassPathEntries()
                .addAll(List.of(System.getProperty("java.class.path").split(File.pathSeparator)));
        List<JApiClass> broken = new JarArchiveComparator(options)
                .compare(archive(earlier, scratch), archive(later, scratch)).stream()
                        .filter(not(type -> type.isBinaryCompatible() && type.isSourceCompatible()))
                        .toList();
        Options report = Options.newDefault();
        report.setOutputOnlyModifications(true);
        return broken.isEmpty() ? "" : new StdoutOutputGenerator(report, new ArrayList<>(broken)).generate();
    }

    /** A copy in which no type implements an interface of ours that is not offered, since no program can name one. */
    private static JApiCmpArchive archive(Path description, Path scratch) throws IOException {
        Path copy = Files.createTempFile(scratch, "offered-", ".jar");
        try (ZipFile in = new ZipFile(description.toFile());
                ZipOutputStream out = new ZipOutputStream(Files.newOutputStream(copy))) {
            for (ZipEntry entry : Collections.list(in.entries())) {
                ClassFile type = new ClassFile(new DataInputStream(in.getInputStream(entry)));
                type.setInterfaces(Stream.of(type.getInterfaces())
                        .filter(name -> !name.startsWith("org.oblivium.")
                                || in.getEntry(name.replace('.', '/') + ".class") != null)
                        .toArray(String[]::new));
                out.putNextEntry(new ZipEntry(entry.getName()));
                type.write(new DataOutputStream(out));
            }
        }
        return new JApiCmpArchive(copy.toFile(), "0");
    }

    private static void describe(Path jar, ZipOutputStream out) throws IOException {
        try (ZipFile in = new ZipFile(jar.toFile())) {
            for (ZipEntry entry : Collections.list(in.entries())) {
                if (entry.getName().matches("org/oblivium/(?!.*/internal/).*\\.class")) {
                    ClassFile type = new ClassFile(new DataInputStream(in.getInputStream(entry)));
                    type.getFields().removeIf(field -> (field.getAccessFlags() & OFFERED) == 0);
                    type.getMethods().removeIf(method -> (method.getAccessFlags() & OFFERED) == 0);
                    type.getMethods().forEach(MethodInfo::removeCodeAttribute);
                    type.removeAttribute("BootstrapMethods");
                    type.compact();
                    if (isOffered(in, type)) {
                        out.putNextEntry(new ZipEntry(entry.getName()));
                        type.write(new DataOutputStream(out));
                    }
                }
            }
        }
    }

    /** A public type inside one that is not public cannot be named from outside its package. */
    private static boolean isOffered(ZipFile jar, ClassFile type) throws IOException {
        String name = type.getName().replace('.', '/');
        ZipEntry outer = name.contains("$") ? jar.getEntry(name.substring(0, name.lastIndexOf('$')) + ".class") : null;
        return (type.getAccessFlags() & AccessFlag.PUBLIC) != 0
                && (outer == null || isOffered(jar, new ClassFile(new DataInputStream(jar.getInputStream(outer)))));
    }
}
