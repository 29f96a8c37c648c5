/**
 * The way to run a proxy inside a Java program.
 *
 * <p>{@link org.oblivium.proxy.Oblivium} is part of the supported API. The packages below this one are not meant for other
 * programs, although their released public types keep their signatures unless the package is named {@code internal}.
 */
@NullMarked
package org.oblivium.proxy;

import org.jspecify.annotations.NullMarked;
