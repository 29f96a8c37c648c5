/** The baseline that hides contents and nothing else. */
@NullMarked
package org.oblivium.scheme.encryptonly;

import org.jspecify.annotations.NullMarked;
