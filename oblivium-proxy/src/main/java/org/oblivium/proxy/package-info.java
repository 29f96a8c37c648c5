/** The way to run a proxy inside a Java program. The packages below this one are not for other programs to use. */
@NullMarked
package org.oblivium.proxy;

import org.jspecify.annotations.NullMarked;
