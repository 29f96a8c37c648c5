/** Files that survive a crash, and failures that an operator can act on. */
@NullMarked
package org.oblivium.io;

import org.jspecify.annotations.NullMarked;
