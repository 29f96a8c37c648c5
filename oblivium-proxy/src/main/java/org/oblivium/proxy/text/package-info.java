/** Numbers, words and patterns, read and written exactly as Redis does. */
@NullMarked
package org.oblivium.proxy.text;

import org.jspecify.annotations.NullMarked;
