/**
 * The contract suite, which runs every installed scheme through crashes and checks what its store sees.
 *
 * <p>The suite is part of the supported API: its {@code *ContractTest} classes are published under the classifier {@code
 * contract}, so that the author of a scheme can run them.
 */
package org.oblivium.contract;
